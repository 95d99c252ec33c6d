# Rough motion: rigid boxes in a walled yard, which tumble and collide. Each is kicked every 6 s or, if busy, every second.
# Flat ones slide and spin, as in a game seen from above.
extends Node

const SPACING := 3.0

var bodies := {} # by id
var kicks := {} # by id, the period in which it was last kicked
var period: float
var flat: bool
var columns: int
var cube := BoxShape3D.new()


func _init(count: int, busy: bool, is_flat: bool) -> void:
	period = 1.0 if busy else 6.0
	flat = is_flat
	columns = ceili(sqrt(count))
	var half := columns * SPACING / 2
	if not flat:
		add_wall(Vector3.UP, 0)
	for normal: Vector3 in [Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]:
		add_wall(normal, -half)


func add_wall(normal: Vector3, distance: float) -> void:
	var shape := BoxShape3D.new()
	shape.size = Vector3.ONE * 200 - normal.abs() * 198
	add_solid(StaticBody3D.new(), shape, normal * (distance - 1))


func add_solid(body: PhysicsBody3D, shape: Shape3D, at: Vector3) -> void:
	var collider := CollisionShape3D.new()
	collider.shape = shape
	body.add_child(collider)
	body.position = at
	add_child(body)


func add(id: int, t: float) -> void:
	var body := RigidBody3D.new()
	if flat:
		body.axis_lock_linear_y = true
		body.axis_lock_angular_x = true
		body.axis_lock_angular_z = true
		body.gravity_scale = 0
		body.linear_damp = 1
		body.angular_damp = 1
	@warning_ignore("integer_division")
	var at := (Vector3(id % columns, 0, id / columns % columns) - Vector3(1, 0, 1) * (columns - 1) / 2.0) * SPACING
	add_solid(body, cube, at if flat else at + Vector3.UP * (4.0 if t > 0 else 0.5))
	bodies[id] = body
	kicks[id] = due(id, t)


func due(id: int, t: float) -> int:
	return int(t / period + fmod(id * 0.618034, 1.0))


func advance(t: float, stopped: bool) -> void:
	for id: int in bodies:
		var body: RigidBody3D = bodies[id]
		if stopped:
			body.freeze = true
			body.linear_velocity = Vector3.ZERO
			body.angular_velocity = Vector3.ZERO
		elif kicks[id] < due(id, t):
			kicks[id] = due(id, t)
			var kick := Vector3(randf_range(-3, 3), 0.0 if flat else randf_range(2.5, 5), randf_range(-3, 3))
			body.apply_impulse(kick, Vector3(randf_range(-0.15, 0.15), 0, randf_range(-0.15, 0.15)))
