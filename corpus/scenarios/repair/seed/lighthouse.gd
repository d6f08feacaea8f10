extends Node2D

var flashes := 0
var caption: Label


func _ready() -> void:
	caption = get_node_or_null("Caption")
	$Pulse.timeout.connect(_on_pulse)


func _on_pulse() -> void:
	flashes += 1
	caption.text = "Flashes: %d" % flashs
