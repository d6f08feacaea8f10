@tool
extends "group.gd"


func status_command() -> Variant:
	var root := EditorInterface.get_edited_scene_root()
	return {
		"version": Engine.get_version_info().string,
		"executable": OS.get_executable_path(),
		"project": ProjectSettings.globalize_path("res://"),
		"scene": root.scene_file_path if root else null,
		"unsaved": server.unsaved.keys(),
	}


func errors_command(clear: bool) -> Variant:
	return {"errors": server.errors.read(clear)}


func classes_command(words: String, base: String) -> Variant:
	if not _exists(base):
		return null
	var names := Array(ClassDB.get_inheriters_from_class(base)) + [base]
	names = names.map(func(each): return str(each)).filter(func(each): return Values.fits(each, words))
	names.sort()
	return {"classes": names}


func class_command(type: String, words: String, inherited: bool) -> Variant:
	if not _exists(type):
		return null
	var fits := func(name: String) -> bool: return Values.fits(name, words)
	var constants := {}
	for name in Array(ClassDB.class_get_integer_constant_list(type, not inherited)).filter(fits):
		constants[name] = ClassDB.class_get_integer_constant(type, name)
	var signature := func(each: Dictionary) -> String:
		return "%s(%s)" % [each.name, ", ".join(each.args.map(func(argument): return argument.name))]
	return {
		"class": type,
		"inherits": str(ClassDB.get_parent_class(type)),
		"properties": Values.described(ClassDB.class_get_property_list(type, not inherited), words),
		"signals": ClassDB.class_get_signal_list(type, not inherited).map(signature).filter(fits),
		"methods": ClassDB.class_get_method_list(type, not inherited).map(signature).filter(fits),
		"constants": constants,
	}


## Asked for one that it lacks, ClassDB says 0.
func constant_command(type: String, name: String) -> Variant:
	if not _exists(type):
		return null
	if not ClassDB.class_has_integer_constant(type, name):
		return fail("%s has no constant '%s'; a property's own values are in: engine class NAME" % [type, name])
	return {"class": type, "constant": name, "value": ClassDB.class_get_integer_constant(type, name)}


func actions_command() -> Variant:
	var names := ProjectSettings.get_property_list().map(func(each): return each.name)
	var actions := names.filter(func(name): return name.begins_with("input/") and not "." in name)
	return {"actions": actions.map(func(name): return name.trim_prefix("input/"))}


func _exists(type: String) -> bool:
	if not ClassDB.class_exists(type):
		fail("there is no class '%s'; see: engine classes" % type)
	return not fault
