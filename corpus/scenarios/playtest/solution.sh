g() { screengauge godot "$@"; }
here=res://screengauge_sandbox

g script write $here/level.gd <<'SCRIPT'
extends Node2D

signal scored(new_score: int)

var score := 0

func _on_coin_touched(_body: Node2D) -> void:
    score += 1
    $Coin.queue_free()
    scored.emit(score)
SCRIPT
g script write $here/player.gd <<'SCRIPT'
extends CharacterBody2D

const SPEED := 200.0

func _physics_process(_delta: float) -> void:
    var heading := Input.get_axis("ui_left", "ui_right")
    velocity.x = heading * SPEED
    move_and_slide()
SCRIPT
g scene new $here/pickup.tscn Node2D Level
g script attach . $here/level.gd
g node add . Player CharacterBody2D 'position=[100,100]'
g script attach Player $here/player.gd
g node add . Coin Area2D 'position=[300,100]'
for node in Player Coin; do
    g node add $node Shape CollisionShape2D 'shape={"type":"CircleShape2D","radius":12}'
done
g signal connect Coin body_entered . _on_coin_touched
g scene save
g play $here/pickup.tscn 'hold ui_right 2' 'expect . score == 1' 'count . scored == 1'
