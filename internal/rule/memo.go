package rule

type memo map[any]any

// Once declares work that several rules share, and that is done once for each subject.
// Rules only read the result: one that changed it would change what later rules see.
func Once[V any](compute func(*Pass) V) func(*Pass) V {
	return func(p *Pass) V { return lookUp(p.memo, &compute, func() V { return compute(p) }) }
}

// OncePerKey is Once for work that all subjects share, such as reading a node. Its Pass has no Subject.
func OncePerKey[K comparable, V any](compute func(*Pass, K) V) func(*Pass, K) V {
	return func(p *Pass, key K) V {
		return lookUp(p.shared.memo, [2]any{&compute, key}, func() V {
			bare := *p
			bare.Subject = nil
			return compute(&bare, key)
		})
	}
}

func lookUp[V any](m memo, key any, compute func() V) V {
	value, done := m[key].(V)
	if !done {
		value = compute()
		m[key] = value
	}
	return value
}
