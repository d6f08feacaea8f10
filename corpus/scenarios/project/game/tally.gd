extends Node

signal changed(lamps: int)

var lamps := 0:
	set(value):
		lamps = value
		best = maxi(best, lamps)
		changed.emit(lamps)
var best := 0
