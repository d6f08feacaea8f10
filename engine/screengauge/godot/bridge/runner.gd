extends SceneTree
## Plays one scene by a list of steps, and writes what each read. With no result written, the play has failed.

const Errors = preload("errors.gd")
const Values = preload("values.gd")

var _errors := Errors.new()
var _counts := {}
var _sent := {}


func _initialize() -> void:
	OS.add_logger(_errors)
	var folder := OS.get_cmdline_user_args()[0]
	var order: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(folder.path_join("order.json")))
	await process_frame  # By now the autoloads are ready, as they are before a game's main scene.
	var results = await _play(order)
	var file := FileAccess.open(folder.path_join("result.json"), FileAccess.WRITE)
	file.store_string(JSON.stringify({"results": results, "errors": _errors.read()}, "", false, true))
	file.close()
	quit()


func _play(order: Dictionary) -> Variant:
	var packed: PackedScene = load(order.scene)
	var scene := packed.instantiate() if packed else null
	if not scene:
		return null
	for step: Array in order.steps:
		if step[0] in ["count", "sent"]:
			_watch(scene, step[1], step[2])
	root.add_child(scene)
	current_scene = scene
	var results := []
	for step: Array in order.steps:
		results.append(await _take(step))
	return results


func _watch(scene: Node, path: String, name: String) -> void:
	var found := (root if path.begins_with("/") else scene).get_node_or_null(path)
	var key := [path, name]
	if found and found.has_signal(name) and key not in _counts:
		_counts[key] = 0
		var heard := func(...arguments) -> void:
			_counts[key] += 1
			_sent[key] = Values.plain(arguments)
		found.connect(name, heard)


func _take(step: Array) -> Dictionary:
	if step[0] in ["press", "release", "hold"]:
		if not InputMap.has_action(step[1]):
			return {"error": "there is no input action '%s'; see: engine actions" % step[1]}
		_send(step[1], step[0] != "release")
	if step[0] in ["wait", "hold"]:
		for _tick in roundi(step[-1] * Engine.physics_ticks_per_second):
			await physics_frame
	if step[0] == "hold":
		_send(step[1], false)
	if step[0] in ["count", "sent"]:
		var key := [step[1], step[2]]
		var value = (_counts if step[0] == "count" else _sent).get(key)
		return {"value": value} if key in _counts else {"error": "no node '%s' with a signal '%s'" % key}
	return _read(step[1], step[2]) if step[0] in ["get", "expect"] else {}


func _read(path: String, property: String) -> Dictionary:
	var found := (root if path.begins_with("/") or not current_scene else current_scene).get_node_or_null(path)
	if property == "exists":
		return {"value": found != null}
	if not found:
		return {"error": "no node '%s' in the running game" % path}
	var values := Values.new()
	if not values.info_of(found, property.get_slice(":", 0)):
		return {"error": "node '%s': %s" % [path, values.fault]}
	var value = found.get_indexed(property)
	if value == null and ":" in property:
		return {"error": "node '%s' has nothing at '%s'" % [path, property]}
	return {"value": Values.plain(value)}


## As an event, it reaches both handlers and polling.
func _send(action: String, pressed: bool) -> void:
	var event := InputEventAction.new()
	event.action = action
	event.pressed = pressed
	Input.parse_input_event(event)
	Input.flush_buffered_events()
