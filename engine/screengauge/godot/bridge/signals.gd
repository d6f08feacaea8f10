@tool
extends "group.gd"


func list_command(path: String) -> Variant:
	var found := node(path)
	if not found:
		return null
	var signals := {}
	var connections := []
	for each in found.get_signal_list():
		signals[each.name] = each.args.map(func(argument): return argument.name)
		for link in found.get_signal_connection_list(each.name):
			if link.flags & CONNECT_PERSIST:
				var target := path_of(link.callable.get_object())
				connections.append({"signal": each.name, "target": target, "method": str(link.callable.get_method())})
	return {"node": path, "connections": connections, "signals": signals}


func connect_command(path: String, name: String, target_path: String, method: String) -> Variant:
	var found := _emitter(path, name)
	var target := node(target_path)
	if fault:
		return null
	if not target.get_method_list().any(func(each): return each.name == method):
		return fail("node '%s' has no method '%s'; write it in its script first" % [target_path, method])
	if not found.is_connected(name, Callable(target, method)):
		found.connect(name, Callable(target, method), CONNECT_PERSIST)
	return changed({"node": path, "connections": list_command(path).connections})


func disconnect_command(path: String, name: String, target_path: String, method: String) -> Variant:
	var found := _emitter(path, name)
	var target := node(target_path)
	if fault:
		return null
	if not found.is_connected(name, Callable(target, method)):
		return fail("the signal '%s' of '%s' is not connected to '%s' of '%s'" % [name, path, method, target_path])
	found.disconnect(name, Callable(target, method))
	return changed({"node": path, "connections": list_command(path).connections})


func _emitter(path: String, name: String) -> Node:
	var found := node(path)
	if found and not found.has_signal(name):
		return fail("node '%s' has no signal '%s'; see: signal list" % [path, name])
	return found
