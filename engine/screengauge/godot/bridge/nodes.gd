@tool
extends "group.gd"


func add_command(parent_path: String, name: String, type: String, settings: Array) -> Variant:
	var parent := node(parent_path)
	if not parent or not valid_name(name, parent):
		return null
	var made: Node
	if not type.begins_with("res://"):
		made = make(type, "Node")
	elif valid_path(type, "tscn", true):
		var packed: PackedScene = load(type) if type != scene().scene_file_path else null
		made = packed.instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE) if packed else fail("%s cannot be put in this scene" % type)
	if not made:
		return null
	made.name = name
	parent.add_child(made)
	made.owner = scene()
	var result = set_command(path_of(made), settings)
	if fault:
		made.free()
	return result


func remove_command(path: String) -> Variant:
	var found := _own(path)
	if found == scene():
		return fail("the scene's root cannot be removed")
	if not found:
		return null
	found.free()
	return changed({"removed": path})


func rename_command(path: String, name: String) -> Variant:
	var found := _own(path)
	if not found or not valid_name(name, null if found == scene() else found.get_parent()):
		return null
	found.name = name
	return changed({"node": path_of(found)})


## All or none. Each is read back, since a setter may clamp it or ignore it.
func set_command(path: String, settings: Array) -> Variant:
	var found := _own(path)
	if not found:
		return null
	var values := Values.new()
	var undo := []
	for setting: Array in settings:
		var info := values.info_of(found, setting[0])
		var value = values.from_text(info, setting[1]) if info else null
		if setting[0] in ["name", "owner"]:
			values.fault = "'%s' cannot be set here; for a name, use: node rename" % setting[0]
		if values.fault:
			for each in undo:
				found.set(each[0], each[1])
			return fail("node '%s': %s" % [path, values.fault])
		undo.push_front([setting[0], found.get(setting[0])])
		found.set(setting[0], value)
	return changed(get_command(path, settings.map(func(each): return each[0]), false))


func get_command(path: String, names: Array, or_stored := true) -> Variant:
	var found := node(path)
	if not found:
		return null
	var values := Values.new()
	var read := {}
	for name: String in names:
		if not values.info_of(found, name):
			return fail("node '%s': %s" % [path, values.fault])
		read[name] = Values.plain(found.get(name))
	for each in found.get_property_list() if or_stored and names.is_empty() else []:
		if each.usage & PROPERTY_USAGE_EDITOR:
			read[each.name] = Values.plain(found.get(each.name))
	return {"node": path, "type": found.get_class(), "properties": read}


func properties_command(path: String, words: String) -> Variant:
	var found := node(path)
	return {"node": path, "properties": Values.described(found.get_property_list(), words)} if found else null


func bounds_command(path: String) -> Variant:
	for _frame in 2:  # CSG shapes and containers are laid out after the frame that changes them.
		await server.get_tree().process_frame
	var found := node(path)
	if not found:
		return null
	var box = _own_bounds(found)
	for each in found.find_children("*", "", true, false) if box == null else []:
		var inner = _own_bounds(each)
		box = box if inner == null else inner if typeof(box) != typeof(inner) else box.merge(inner)
	if box == null:
		return fail("node '%s', a %s, has no extent; read its global_position instead" % [path, found.get_class()])
	return Values.plain({"node": path, "min": box.position, "max": box.end, "size": box.size, "centre": box.get_center()})


func _own_bounds(found: Node) -> Variant:
	if found is CSGBox3D:  # Its mesh would include its CSG children, and is empty under a CSG parent.
		return found.global_transform * AABB(-found.size / 2, found.size)
	if found is GeometryInstance3D and found.get_aabb().has_surface():
		return found.global_transform * found.get_aabb()
	if found is CollisionShape3D and found.shape:
		return found.global_transform * found.shape.get_debug_mesh().get_aabb()
	if found is Control:
		return found.get_global_transform() * Rect2(Vector2.ZERO, found.size)
	if found is Sprite2D and found.texture:
		return found.global_transform * found.get_rect()
	if (found is CollisionPolygon2D or found is Polygon2D) and found.polygon:
		var corners: Array = Array(found.global_transform * found.polygon)
		return corners.reduce(func(box, corner): return box.expand(corner), Rect2(corners[0], Vector2.ZERO))
	if found is CollisionShape2D and found.shape:
		return found.global_transform * found.shape.get_rect()
	return null


## A change inside another scene's instance would not be saved.
func _own(path: String) -> Node:
	var found := node(path)
	if found and found != scene() and found.owner != scene():
		return fail("node '%s' belongs to another scene; open that one to change it" % path)
	return found
