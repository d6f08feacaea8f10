@tool
extends Logger
## The error buffer of one process. Warnings are left out.

const MOST := 500

var _entries := []
var _lock := Mutex.new()


func _log_error(
	_function: String, file: String, line: int, code: String, rationale: String,
	_notify: bool, type: int, _traces: Array[ScriptBacktrace]
) -> void:
	_lock.lock()
	if type != ERROR_TYPE_WARNING and _entries.size() < MOST:
		_entries.append({"message": rationale if rationale else code, "file": file, "line": line})
	_lock.unlock()


func read(clear := false) -> Array:
	_lock.lock()
	var entries := _entries.duplicate()
	if clear:
		_entries.clear()
	_lock.unlock()
	return entries


func restore(entries: Array) -> void:
	_lock.lock()
	_entries = (entries + _entries).slice(0, MOST)
	_lock.unlock()
