g() { screengauge godot "$@"; }
here=res://screengauge_sandbox

g scene new $here/smoke.tscn Node2D Smoke
g node add . Greeting Label 'text=Ready to build' 'position=[40,24]'
g scene save
