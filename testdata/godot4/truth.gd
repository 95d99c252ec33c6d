# Where the server had every crate in every frame. It reaches the clients as a file, so nothing on the way can alter it.
extends RefCounted

const SLOWEST := 0.5 # m/s; the place of a slower crate says too little about its age
const OLDEST := 5.0
const AHEAD := 0.2

var times := PackedFloat64Array()
var places: Array = [] # for each frame, id -> Vector3
var at_rest := {} # id -> [Transform3D, health]


func note(t: float, bodies: Dictionary) -> void:
	var frame := {}
	for id: int in bodies:
		frame[id] = bodies[id].position
	times.append(t)
	places.append(frame)


func save(path: String, epoch: float) -> void:
	var file := FileAccess.open(path + ".part", FileAccess.WRITE)
	file.store_double(epoch)
	file.store_var([times, places, at_rest])
	file.close()
	DirAccess.rename_absolute(path + ".part", path)


# Returns false until the match that began at epoch has been saved.
func read(path: String, epoch: float) -> bool:
	var file := FileAccess.open(path, FileAccess.READ)
	if not file or file.get_double() != epoch:
		return false
	var parts: Array = file.get_var()
	times = parts[0]
	places = parts[1]
	at_rest = parts[2]
	return true


# Where a crate was, or null unless it was moving.
func moving_at(id: int, t: float) -> Variant:
	var i := times.bsearch(t)
	if i == 0 or i == times.size() or not has_step(id, i):
		return null
	var from: Vector3 = places[i - 1][id]
	var to: Vector3 = places[i][id]
	if from.distance_to(to) < SLOWEST * (times[i] - times[i - 1]):
		return null
	return from.lerp(to, inverse_lerp(times[i - 1], times[i], t))


# How long before t a crate was last nearest to `shown`. Negative if it has been predicted ahead.
func age(id: int, t: float, shown: Vector3) -> float:
	var nearest := INF
	var then := t - OLDEST
	for i in range(mini(times.bsearch(t + AHEAD), times.size() - 1), times.bsearch(t - OLDEST), -1):
		if not has_step(id, i):
			continue
		var from: Vector3 = places[i - 1][id]
		var step: Vector3 = places[i][id] - from
		var part := clampf((shown - from).dot(step) / step.length_squared(), 0, 1) if step else 1.0
		var distance := shown.distance_to(from + step * part)
		if distance < nearest - 0.001:
			nearest = distance
			then = lerpf(times[i - 1], times[i], part)
		elif nearest < 0.003 and distance > 0.1:
			break
	return t - then


func has_step(id: int, i: int) -> bool:
	return places[i - 1].has(id) and places[i].has(id)


# Says how a client's crate differs from the server's final one, if it does.
func fault(id: int, crate: Node) -> String:
	if not crate or not at_rest.has(id):
		return "left over" if crate else "missing"
	var shown: Transform3D = crate.pose()
	var pose: Transform3D = at_rest[id][0]
	var off := shown.origin.distance_to(pose.origin)
	var turned := rad_to_deg(shown.basis.get_rotation_quaternion().angle_to(pose.basis.get_rotation_quaternion()))
	if off <= 0.005 and turned <= 1 and crate.health == at_rest[id][1]:
		return ""
	return "off by %d mm, %.1f degrees and %d of health" % [off * 1000, turned, crate.health - at_rest[id][1]]
