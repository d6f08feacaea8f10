g() { screengauge godot "$@"; }
here=res://screengauge_sandbox

box() { g node add . "$1" CSGBox3D "size=[$2]" "position=[$3]"; }
g scene new $here/room.tscn Node3D Room
box Floor 8,0.2,6 0,-0.1,0
box WallNorth 8,3,0.25 0,1.5,-2.875
box WallSouth 8,3,0.25 0,1.5,2.875
box WallEast 0.25,3,5.5 3.875,1.5,0
box WallWest 0.25,3,5.5 -3.875,1.5,0
box Pillar 1,2.2,1 1.5,1.1,-0.5
box Crate 0.6,0.6,0.6 1.5,2.5,-0.5
g node add . Lamp OmniLight3D 'position=[0,2.65,0]'
g scene save
