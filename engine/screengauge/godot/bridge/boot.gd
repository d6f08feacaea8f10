@tool
extends SceneTree
## Loaded by --script, so that the project needs no addon and no change.

const Errors = preload("errors.gd")


func _initialize() -> void:
	var errors := Errors.new()
	OS.add_logger(errors)
	await process_frame
	root.add_child(load(get_script().resource_path.get_base_dir().path_join("server.gd")).new(errors))
