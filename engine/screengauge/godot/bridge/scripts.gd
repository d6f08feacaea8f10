@tool
extends "group.gd"


func write_command(path: String, text: String) -> Variant:
	if not valid_path(path, "gd", false):
		return null
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	var file := FileAccess.open(path, FileAccess.WRITE)
	if not file:
		return fail("%s could not be written: %s" % [path, error_string(FileAccess.get_open_error())])
	file.store_string(text)
	file.close()
	if "class_name" in text:  # Only a scan makes it known to other scripts.
		await rescan()
	else:
		await announce(path)
	return check_command(path)


func read_command(path: String) -> Variant:
	return {"script": path, "text": FileAccess.get_file_as_string(path)} if valid_path(path, "gd", true) else null


## A broken script logs only when it is compiled, and a scan leaves a loaded one stale.
func check_command(path: String) -> Variant:
	if not valid_path(path, "gd", true):
		return null
	var earlier: Array = server.errors.read(true)
	var script: Script = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)
	if script:
		server.errors.read(true)
	var ok := script != null and script.reload(true) == OK
	var found: Array = server.errors.read()
	server.errors.restore(earlier)
	return {"script": path, "ok": ok, "errors": found}


func attach_command(node_path: String, path: String) -> Variant:
	var found := node(node_path)
	var checked = check_command(path) if found else null
	if fault:
		return null
	if not checked.ok:
		return fail("%s does not compile: %s" % [path, JSON.stringify(checked.errors)])
	var script: Script = load(path)
	if not found.is_class(script.get_instance_base_type()):
		return fail("%s extends %s, and node '%s' is a %s" % [path, script.get_instance_base_type(), node_path, found.get_class()])
	found.set_script(script)
	return changed({"node": node_path, "script": path})
