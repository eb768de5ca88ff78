package server

// ListenWith is Listen with a stand-in for net.Listen.
var ListenWith = listenWith
