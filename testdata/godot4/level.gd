# A part of the scene that was never spawned, so no message of the engine's says when it is freed.
# Half of its rocks move. The client pushes one of the others, as its physics might, and times the correction.
extends Node3D

const ROCKS := 12
const PUSHED := 1

var pushed_at := -1.0
var corrected_at := 0.0


func _init() -> void:
	name = "Level"
	for id in ROCKS:
		var rock := Node3D.new()
		rock.name = "Rock%d" % id
		rock.position = home(id)
		var sync := MultiplayerSynchronizer.new()
		sync.name = "Sync"
		sync.replication_config = SceneReplicationConfig.new()
		sync.replication_config.add_property(^".:position")
		sync.replication_config.add_property(^".:quaternion")
		rock.add_child(sync)
		add_child(rock)


static func home(id: int) -> Vector3:
	return Vector3(10 + 2 * id, 0, 10)


func drive(t: float) -> void:
	for id in range(0, ROCKS, 2):
		get_child(id).position = home(id) + Vector3.UP * sin(t)


# Appends to waits how long each push lasted.
func push(t: float, waits: Array[float]) -> void:
	var rock: Node3D = get_child(PUSHED)
	if pushed_at < 0 and t > corrected_at + 0.1:
		rock.position += Vector3.DOWN
		pushed_at = t
	elif pushed_at >= 0 and rock.position.distance_to(home(PUSHED)) < 0.5:
		waits.append(t - pushed_at)
		pushed_at = -1
		corrected_at = t
