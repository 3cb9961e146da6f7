package netaddr

var Unpack = unpack
