package facts

import "time"

// Journal is what one journal of gapready tells of the runs that it recorded.
type Journal struct {
	// Dir is its folder, on the machine that it was read on.
	Dir string `json:"dir"`
	// Named is set when the user chose that folder.
	Named bool `json:"-"`
	// Unfinished are the runs that are in effect only in part, the newest first.
	Unfinished []UnfinishedRun `json:"unfinished,omitempty"`
	// Unread is why it could not be read to its end. Denied is set when that is for want of permission.
	Unread string `json:"unread,omitempty"`
	Denied bool   `json:"denied,omitempty"`
}

// UnfinishedRun is a run that changed something, and that neither ended nor was wholly undone.
type UnfinishedRun struct {
	Number  int       `json:"number"`
	Command string    `json:"command"`
	Time    time.Time `json:"time"`
	// Undoing is set when it is the taking back that did not end.
	Undoing bool `json:"undoing,omitempty"`
	// Reached counts those of its Changes that may be in effect.
	Reached int `json:"reached"`
	Changes int `json:"changes"`
	// Later counts the newer runs that are in effect, which undo undoes first.
	Later int `json:"later,omitempty"`
	// Running is set while a process is still at work on it.
	Running bool `json:"running,omitempty"`
}
