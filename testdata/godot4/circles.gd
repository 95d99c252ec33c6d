# Smooth motion: each body drives round a circle at 3 m/s, for 2 s out of every 6 or, if busy, all the time.
extends Node

const CYCLE := 6.0
const RADIUS := 3.0 # metres, at one radian a second
const SPACING := 8.0
const COLUMNS := 18


class Body extends Node3D:
	var linear_velocity := Vector3.ZERO
	var angular_velocity := Vector3.ZERO


var bodies := {} # by id
var moving: float # seconds of each cycle
var axis: Vector3


func _init(_count: int, busy: bool, flat: bool) -> void:
	moving = CYCLE if busy else 2.0
	axis = Vector3.UP if flat else Vector3(0.6, 0.8, 0)


func add(id: int, t: float) -> void:
	bodies[id] = Body.new()
	add_child(bodies[id])
	drive(id, t, true)


func advance(t: float, stopped: bool) -> void:
	for id: int in bodies:
		drive(id, t, stopped)


func drive(id: int, t: float, stopped: bool) -> void:
	var own := t + fmod(id * 0.618034, 1.0) * CYCLE
	var a := floorf(own / CYCLE) * moving + minf(fposmod(own, CYCLE), moving)
	var moves := t > 0 and not stopped and fposmod(own, CYCLE) < moving
	var body: Body = bodies[id]
	@warning_ignore("integer_division")
	body.position = Vector3(id % COLUMNS, 0, id / COLUMNS) * SPACING + Vector3(cos(a), 0, sin(a)) * RADIUS
	body.quaternion = Quaternion(axis, a)
	body.linear_velocity = Vector3(-sin(a), 0, cos(a)) * RADIUS if moves else Vector3.ZERO
	body.angular_velocity = axis if moves else Vector3.ZERO
