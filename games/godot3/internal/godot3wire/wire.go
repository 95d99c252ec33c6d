// Package godot3wire is the packages rpc and variant in the words of Godot 3.
package godot3wire

import (
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

// The types of those packages.
type (
	Type    = variant.Type
	Variant = variant.Variant
	List    = variant.List
	Command = rpc.Command
	Message = rpc.Message
	Paths   = rpc.Paths
)

// Their constants.
const (
	Nil, Bool, Int, Real, String       = variant.Nil, variant.Bool, variant.Int, variant.Real, variant.String
	Vector2, Rect2, Vector3, Plane     = variant.Vector2, variant.Rect2, variant.Vector3, variant.Plane
	Transform2D, Quat, AABB, Basis     = variant.Transform2D, variant.Quat, variant.AABB, variant.Basis
	Transform, Color, NodePath, RID    = variant.Transform, variant.Color, variant.NodePath, variant.RID
	Object, Dictionary, Array          = variant.Object, variant.Dictionary, variant.Array
	PoolByteArray, PoolIntArray        = variant.ByteArray, variant.IntArray
	PoolRealArray, PoolStringArray     = variant.RealArray, variant.StringArray
	PoolVector2Array, PoolVector3Array = variant.Vector2Array, variant.Vector3Array
	PoolColorArray                     = variant.ColorArray
	TagBytes, ContainerBytes           = variant.TagBytes, variant.ContainerBytes
	MaxDepth, MaxCount                 = variant.MaxDepth, variant.MaxCount

	Call, Set, SimplifyPath, ConfirmPath, Raw = rpc.Call, rpc.Set, rpc.SimplifyPath, rpc.ConfirmPath, rpc.Raw
	Server, SystemChannel                     = rpc.Server, rpc.SystemChannel
)

// Their writers.
var (
	AppendInt, AppendReal, AppendString = variant.AppendInt, variant.AppendReal, variant.AppendString
	AppendFloats, AppendContainer       = variant.Godot3.AppendFloats, variant.Godot3.AppendContainer
)

// Parse reads a message and checks every Variant in it.
func Parse(data []byte) (Message, error) { return rpc.Parse(variant.Godot3, data) }

// ParseHead reads a message as far as its arguments.
func ParseHead(data []byte) (Message, error) { return rpc.ParseHead(variant.Godot3, data) }

// ParseList checks that data is a run of Variants, with nothing left over.
func ParseList(data []byte) (List, error) {
	return variant.Godot3.Parse(data, 0, variant.ToTheEnd, variant.Plain)
}

// Notice tells a client that another peer has joined or left.
type Notice struct {
	Peer uint32
	Left bool
}

// ParseNotice reads a message of the SystemChannel.
func ParseNotice(data []byte) (Notice, error) {
	m, err := rpc.Read(variant.Godot3, world.Message{Channel: SystemChannel, Data: data})
	return Notice{Peer: m.Source, Left: m.Command == rpc.PeerLeft}, err
}
