g() { screengauge godot "$@"; }
here=res://screengauge_sandbox

sed -e 's/flashs/flashes/' -e 's|"Caption"|"Panel/Caption"|' screengauge_sandbox/lighthouse.gd | g script write $here/lighthouse.gd
g scene open $here/lighthouse.tscn
g node set Pulse autostart=true
g scene save
g play $here/lighthouse.tscn 'wait 1.25' 'expect Panel/Caption text == Flashes: 2'
