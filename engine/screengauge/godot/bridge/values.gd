@tool
extends RefCounted
## Godot's values as JSON, and back. Godot itself takes a wrong name or type without a word.

const LENGTHS := {
	TYPE_VECTOR2: 2, TYPE_VECTOR2I: 2, TYPE_VECTOR3: 3, TYPE_VECTOR3I: 3, TYPE_VECTOR4: 4,
	TYPE_QUATERNION: 4, TYPE_COLOR: 4, TYPE_RECT2: 4, TYPE_RECT2I: 4,
}
const TEXTS := [TYPE_STRING, TYPE_STRING_NAME, TYPE_NODE_PATH]
const HEADINGS := PROPERTY_USAGE_CATEGORY | PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP

var fault := ""


static func plain(value: Variant, depth := 0) -> Variant:
	var type := typeof(value)
	if depth > 6:
		return "..."
	if type == TYPE_FLOAT:
		return value if is_finite(value) else str(value)
	if type in [TYPE_NIL, TYPE_BOOL, TYPE_INT]:
		return value
	if type in [TYPE_RECT2, TYPE_RECT2I]:
		return plain(value.position) + plain(value.size)
	if type == TYPE_QUATERNION:
		return plain([value.x, value.y, value.z, value.w])
	if type in LENGTHS:
		return range(LENGTHS[type]).map(func(i): return plain(value[i]))
	if type >= TYPE_ARRAY:
		return Array(value).map(func(each): return plain(each, depth + 1))
	var fields := {}
	if type == TYPE_DICTIONARY:
		for key in value:
			fields[str(key)] = plain(value[key], depth + 1)
		return fields
	if type != TYPE_OBJECT:
		return str(value) if type in TEXTS else var_to_str(value)
	if not is_instance_valid(value):
		return null
	if value is Resource and not value.is_built_in():
		return value.resource_path
	fields.type = value.get_class()
	for each in value.get_property_list() if value is Resource else []:
		if each.usage & PROPERTY_USAGE_EDITOR and not each.name.begins_with("resource_"):
			fields[each.name] = plain(value.get(each.name), depth + 2)
	return fields


## Whether it holds any of some texts, which have commas between them.
static func fits(name: String, words: String) -> bool:
	return not words or Array(words.split(",", false)).any(func(word): return name.containsn(word.strip_edges()))


static func described(properties: Array, words := "") -> Array:
	var found := []
	for each: Dictionary in properties:
		if each.usage & HEADINGS or each.name.begins_with("_") or not fits(each.name, words):
			continue
		var entry := {"name": each.name, "type": each.hint_string if each.type == TYPE_OBJECT else type_string(each.type)}
		if choices(each):
			entry["flags" if each.hint == PROPERTY_HINT_FLAGS else "values"] = choices(each)
		found.append(entry)
	return found


## An enum's or flags' names and numbers. Global enums are nowhere else to be found.
static func choices(info: Dictionary) -> Dictionary:
	var named := {}
	if info.type == TYPE_INT and info.hint in [PROPERTY_HINT_ENUM, PROPERTY_HINT_FLAGS]:
		var number := -1
		for item: String in info.hint_string.split(",", false):
			number = 1 << named.size() if info.hint == PROPERTY_HINT_FLAGS else number + 1
			number = int(item.get_slice(":", 1)) if ":" in item else number
			named[item.get_slice(":", 0)] = number
	return named


func info_of(object: Object, name: String) -> Dictionary:
	var names := []
	for each in object.get_property_list():
		if not each.usage & HEADINGS:
			if each.name == name:
				return each
			names.append(each.name)
	var nearness := func(each: String) -> float: return each.similarity(name) + 0.3 * int(each.left(2) == name.left(2))
	names.sort_custom(func(a, b): return nearness.call(a) > nearness.call(b))
	fault = "a %s has no property '%s'; the nearest are: %s" % [object.get_class(), name, ", ".join(names.slice(0, 4))]
	return {}


## `text` is JSON, or else is taken as it stands.
func from_text(info: Dictionary, text: String) -> Variant:
	var parser := JSON.new()
	var value = parser.data if parser.parse(text) == OK else text
	return typed(info, text if info.type in TEXTS and not value is String else value)


func typed(info: Dictionary, value: Variant) -> Variant:
	var type: int = info.type
	var numbers: bool = value is Array and value.all(func(each): return each is float)
	if type == TYPE_NIL or (typeof(value) == type and type != TYPE_OBJECT):
		return value
	if type in TEXTS and value is String:
		return type_convert(value, type)
	if type == TYPE_INT and value is float and value == floorf(value):
		if info.hint != PROPERTY_HINT_ENUM or int(value) in choices(info).values():
			return int(value)
	if type == TYPE_COLOR and value is String and Color.html_is_valid(value):
		return Color.html(value)
	if numbers and type in LENGTHS and (value.size() == LENGTHS[type] or (type == TYPE_COLOR and value.size() == 3)):
		var whole := type in [TYPE_VECTOR2I, TYPE_VECTOR3I, TYPE_RECT2I]
		if not whole or value.all(func(each): return each == floorf(each)):
			var items: Array = value + [1.0] if value.size() < LENGTHS[type] else value
			return str_to_var("%s(%s)" % [type_string(type), ", ".join(items.map(func(each): return str(each)))])
	if type == TYPE_PACKED_VECTOR2_ARRAY and value is Array:
		var points: Array = value.map(func(each): return typed(info.merged({"type": TYPE_VECTOR2}, true), each))
		return null if fault else PackedVector2Array(points)
	if type in [TYPE_PACKED_STRING_ARRAY, TYPE_PACKED_INT32_ARRAY, TYPE_PACKED_FLOAT32_ARRAY] and value is Array:
		if value.all(func(each): return each is String) if type == TYPE_PACKED_STRING_ARRAY else numbers:
			return type_convert(value, type)
	if type == TYPE_OBJECT and (value == null or value is String or value is Dictionary):
		return _resource(info, value)
	var wanted := type_string(type)
	if type in LENGTHS:
		wanted += ", as a list of %d numbers" % LENGTHS[type]
	if choices(info):
		wanted += ", from %s" % choices(info)
	fault = "the property '%s' takes a value of type %s, and not %s" % [info.name, wanted, JSON.stringify(value)]
	return null


func _resource(info: Dictionary, value: Variant) -> Resource:
	var made: Resource
	if value == null:
		return null
	if value is String and ResourceLoader.exists(value):
		made = load(value)
	elif value is Dictionary:
		var type := str(value.get("type"))
		if ClassDB.class_exists(type) and ClassDB.is_parent_class(type, "Resource") and ClassDB.can_instantiate(type):
			made = ClassDB.instantiate(type)
			for name in value:
				var inner := info_of(made, name) if name != "type" else {}
				if inner:
					made.set(name, typed(inner, value[name]))
	var bases := Array(info.hint_string.split(",", false)).filter(ClassDB.class_exists)
	if not fault and not (made and (bases.is_empty() or bases.any(made.is_class))):
		fault = "the property '%s' takes a %s, as a res:// path that exists or as {\"type\": ...}, and not %s" % [
			info.name, info.hint_string, JSON.stringify(value)
		]
	return made
