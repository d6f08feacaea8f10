extends Node2D

const SPEED := 180.0
const REACH := 24.0
const FIELD := Rect2(20, 20, 600, 320)


func _ready() -> void:
	Tally.lamps = 0
	$Dawn.timeout.connect(get_tree().reload_current_scene)


func _physics_process(delta: float) -> void:
	var heading := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	$Moth.position = ($Moth.position + heading * SPEED * delta).clamp(FIELD.position, FIELD.end)
	if $Moth.position.distance_to($Lamp.position) < REACH:
		Tally.lamps += 1
		$Lamp.position = FIELD.position + FIELD.size * Vector2(randf(), randf())
	$Score.text = "Lamps %d   Best %d   Dawn in %d" % [Tally.lamps, Tally.best, $Dawn.time_left]
