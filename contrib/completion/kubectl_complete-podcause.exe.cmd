@rem kubectl completes a plugin under its file name, which here is podcause.exe; hence the name of this file.
@rem The path is explicit because cmd.exe would try the current folder first.
@"%~dp0kubectl-podcause.exe" __complete %*
