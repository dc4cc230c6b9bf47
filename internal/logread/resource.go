package logread

func heapExhausted(m message) Clue {
	switch {
	case m.has("native thread"):
	case m.has("java.lang.outofmemoryerror"):
		return Clue{Kind: HeapExhausted, Name: "java"}
	case m.has("javascript heap out of memory", "javascript out of memory", "err_worker_out_of_memory"):
		return Clue{Kind: HeapExhausted, Name: "node"}
	case m.has("system.outofmemoryexception"), m.text == "Out of memory.":
		return Clue{Kind: HeapExhausted, Name: "dotnet"}
	case m.has("allowed memory size of"):
		return Clue{Kind: HeapExhausted, Name: "php"}
	case m.starts("memoryerror"), m.has("arraymemoryerror"):
		return Clue{Kind: HeapExhausted, Name: "python"}
	case m.has("runtime: out of memory", "fatal error: out of memory", "runtime: cannot allocate memory"):
		return Clue{Kind: HeapExhausted, Name: "go"}
	}
	return Clue{}
}

func limitReached(m message) Clue {
	descriptors := m.names("EMFILE") || m.has("too many open files", "no file descriptors available", "errno 24]")
	switch {
	// inotify reports its limits as EMFILE and ENOSPC.
	case m.has("inotify", "fsnotify", "watcher", "file watch", ", watch") && (descriptors || m.has("limit", "no space left", "enospc") && m.has("reached", "exceeded", "no space left", "enospc")):
		return Clue{Kind: LimitReached, Detail: Inotify}
	case descriptors:
		return Clue{Kind: LimitReached, Detail: Descriptors}
	case m.has("native thread", "can't start new thread", "failed to create new os thread", "can't fork", "cannot fork"),
		m.has("fork", "pthread_create", "spawn") && (m.has("resource temporarily unavailable") || m.names("EAGAIN")):
		return Clue{Kind: LimitReached, Detail: Processes}
	}
	return Clue{}
}
