@tool
extends Node
## Answers a task's check with the value of an expression. They talk through files, as the reporter does.

var _folder: String


func _init(folder: String) -> void:
	_folder = folder
	process_mode = PROCESS_MODE_ALWAYS


func _process(_delta: float) -> void:
	var request := _folder.path_join("expression")
	if not FileAccess.file_exists(request):
		return
	var answer := _evaluate(FileAccess.get_file_as_string(request))
	DirAccess.remove_absolute(request)
	var file := FileAccess.open(_folder.path_join("value.draft"), FileAccess.WRITE)
	file.store_string(JSON.stringify(answer))
	file.close()
	DirAccess.rename_absolute(_folder.path_join("value.draft"), _folder.path_join("value"))


func _evaluate(source: String) -> Dictionary:
	var autoloads := get_tree().root.get_children()
	var names := PackedStringArray(autoloads.map(func(node: Node) -> String: return node.name))
	var expression := Expression.new()
	if expression.parse(source, names) != OK:
		return {"error": expression.get_error_text()}
	var scene := get_tree().current_scene
	var value: Variant = expression.execute(autoloads, scene if scene else get_tree().root, false)
	return {"error": expression.get_error_text()} if expression.has_execute_failed() else {"value": value}
