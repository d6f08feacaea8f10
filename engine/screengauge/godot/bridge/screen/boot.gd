@tool
extends SceneTree
## Loaded by --script. Starts the game as Godot would, or lets the editor start, and adds the reporter.

const Evaluator = preload("evaluator.gd")
const Reporter = preload("reporter.gd")
const Scanning = preload("../scanning.gd")


func _initialize() -> void:
	var view: Dictionary = JSON.parse_string(OS.get_environment("SCREENGAUGE_VIEW"))
	if OS.has_environment("SCREENGAUGE_SEED"):
		seed(OS.get_environment("SCREENGAUGE_SEED").to_int())
	if not Engine.is_editor_hint():
		# A game that stretches is scaled by its window's size. One that does not would only show more.
		if root.content_scale_mode == Window.CONTENT_SCALE_MODE_DISABLED:
			root.content_scale_factor *= view.scale
		var scene = load(ProjectSettings.get_setting("application/run/main_scene"))
		if not scene is PackedScene:
			printerr("The project's main scene is not set, or cannot be loaded.")
			quit(1)
			return
		var main: Node = scene.instantiate()
		root.add_child(main)
		current_scene = main
	await process_frame
	if Engine.is_editor_hint():
		await Scanning.finished(self)
		var path := ResourceUID.ensure_path(ProjectSettings.get_setting("application/run/main_scene"))
		if path and ResourceLoader.exists(path):  # As it would, if it were not given a script.
			Engine.get_singleton("EditorInterface").open_scene_from_path(path)
	root.add_child(Evaluator.new(view.folder), false, Node.INTERNAL_MODE_BACK)
	root.add_child(Reporter.new(view), false, Node.INTERNAL_MODE_BACK)
