@tool
extends RefCounted
## What every group of commands has. A command that cannot go on sets `fault`.

const Values = preload("values.gd")

var fault := ""
var server: Node


func _init(owner: Node) -> void:
	server = owner


func fail(message: String) -> Variant:
	fault = fault if fault else message
	return null


func scene() -> Node:
	var root := EditorInterface.get_edited_scene_root()
	return root if root else fail("no scene is open; use: scene new, or scene open")


func node(path: String) -> Node:
	var root := scene()
	if not root:
		return null
	var found := root.get_node_or_null(path) if path and not ":" in path else null
	if found and (found == root or root.is_ancestor_of(found)):
		return found
	var paths := root.find_children("*").slice(0, 40).map(func(each): return str(root.get_path_to(each)))
	return fail("no node '%s' in %s; it has: %s" % [path, root.scene_file_path, ", ".join(["."] + paths)])


func path_of(found: Node) -> String:
	return str(scene().get_path_to(found))


func changed(result: Dictionary) -> Dictionary:
	server.unsaved[scene().scene_file_path] = true
	EditorInterface.mark_scene_as_unsaved()
	return result.merged({"saved": false})


func valid_path(path: String, extension: String, must_exist: bool) -> bool:
	if not path.begins_with("res://") or ".." in path.replace("\\", "/").split("/"):
		fail("'%s' is not a path in the project, such as res://folder/name.%s" % [path, extension])
	elif path.get_extension() != extension:
		fail("'%s' does not end in .%s" % [path, extension])
	elif must_exist and not FileAccess.file_exists(path):
		fail("the file %s does not exist" % path)
	return not fault


func make(type: String, base: String) -> Object:
	if ClassDB.class_exists(type) and ClassDB.is_parent_class(type, base) and ClassDB.can_instantiate(type):
		return ClassDB.instantiate(type)
	return fail("'%s' is not a type of %s that can be made; see: engine classes --inherits %s" % [type, base, base])


func valid_name(name: String, parent: Node) -> bool:
	if not name or name != name.validate_node_name():
		fail("'%s' is not a valid name for a node" % name)
	elif parent and parent.has_node(NodePath(name)):
		fail("'%s' already has a child named '%s'" % [path_of(parent), name])
	return not fault


func rescan() -> void:
	EditorInterface.get_resource_filesystem().scan()
	await server.settle()


## Tell the editor of one file, which is quicker than a scan.
func announce(path: String) -> void:
	EditorInterface.get_resource_filesystem().update_file(path)
	await server.get_tree().process_frame
