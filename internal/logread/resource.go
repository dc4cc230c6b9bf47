package logread

func heapExhausted(m message) Clue {
	var runtime string
	switch {
	case m.has("native thread"):
	case m.has("java.lang.outofmemoryerror"):
		runtime = "java"
	case m.has("javascript heap out of memory", "javascript out of memory", "err_worker_out_of_memory"):
		runtime = "node"
	case m.has("system.outofmemoryexception"), m.text == "Out of memory.":
		runtime = "dotnet"
	case m.has("allowed memory size of"):
		runtime = "php"
	case m.starts("memoryerror"), m.has("arraymemoryerror"):
		runtime = "python"
	case m.has("runtime: out of memory", "fatal error: out of memory", "runtime: cannot allocate memory"):
		runtime = "go"
	}
	if runtime == "" {
		return Clue{}
	}
	return Clue{Kind: HeapExhausted, Name: runtime}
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
