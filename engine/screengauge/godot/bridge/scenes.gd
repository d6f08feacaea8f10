@tool
extends "group.gd"


func new_command(path: String, type: String, name: String) -> Variant:
	if not valid_path(path, "tscn", false) or not valid_name(name, null):
		return null
	if FileAccess.file_exists(path) or path in EditorInterface.get_open_scenes():
		return fail("%s already exists; use: scene open" % path)
	var root: Node = make(type, "Node")
	if not root:
		return null
	root.name = name
	var packed := PackedScene.new()
	packed.pack(root)
	root.free()
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	if ResourceSaver.save(packed, path) != OK:
		return fail("%s could not be written" % path)
	await announce(path)
	return await open_command(path)


func open_command(path: String) -> Variant:
	# A deleted scene stays open and readable, and a failed open leaves the last scene current.
	if not valid_path(path, "tscn", true):
		return null
	var before: int = server.errors.read().size()
	EditorInterface.open_scene_from_path(path)
	await server.get_tree().process_frame
	var root := EditorInterface.get_edited_scene_root()
	if not root or root.scene_file_path != path:
		var said: Array = server.errors.read().slice(before, before + 3).map(func(each): return each.message)
		return fail("%s could not be opened: %s" % [path, "; ".join(said)])
	return tree_command()


func save_command() -> Variant:
	if not scene():
		return null
	var path := scene().scene_file_path
	var before: int = server.errors.read().size()
	EditorInterface.save_scene_as(path, false)  # With a preview, a headless editor logs a false error.
	await server.get_tree().process_frame
	var said: Array = server.errors.read().slice(before)
	if not FileAccess.file_exists(path) or said.any(func(each): return "save" in each.message.to_lower()):
		return fail("%s could not be saved: %s" % [path, said])
	server.unsaved.erase(path)
	return {"scene": path, "saved": true}


func close_command() -> Variant:
	if not scene():
		return null
	var path := scene().scene_file_path
	EditorInterface.close_scene()
	server.unsaved.erase(path)
	await server.get_tree().process_frame
	return {"closed": path}


func tree_command() -> Variant:
	if not scene():
		return null
	var nodes := []
	for each: Node in [scene()] + scene().find_children("*"):
		nodes.append({"path": path_of(each), "name": str(each.name), "type": each.get_class()})
		if each.get_script():
			nodes[-1].script = each.get_script().resource_path
	var path := scene().scene_file_path
	return {"scene": path, "saved": path not in server.unsaved, "nodes": nodes}


## Forget all that is not on disk, so that what is read next is what the folder holds.
func reset_command(folder: String) -> Variant:
	for _each in EditorInterface.get_open_scenes():
		EditorInterface.close_scene()
		await server.get_tree().process_frame
	server.unsaved.clear()
	for each in ProjectSettings.get_global_class_list():  # A scan does not drop a deleted script's class.
		if not FileAccess.file_exists(each.path):
			EditorInterface.get_resource_filesystem().update_file(each.path)
	await rescan()
	_refresh(folder)
	server.errors.read(true)
	var left := Array(EditorInterface.get_open_scenes()).filter(func(each): return each != "")
	return fail("%s could not be closed" % [left]) if left else {"reset": true}


func _refresh(folder: String) -> void:
	if not DirAccess.dir_exists_absolute(folder):
		return
	for name in DirAccess.get_files_at(folder):
		var path := folder.path_join(name)
		if ResourceLoader.has_cached(path):
			var mode := ResourceLoader.CACHE_MODE_IGNORE if name.ends_with(".gd") else ResourceLoader.CACHE_MODE_REPLACE
			ResourceLoader.load(path, "", mode)
	for name in DirAccess.get_directories_at(folder):
		if not DirAccess.open(folder).is_link(name):
			_refresh(folder.path_join(name))
