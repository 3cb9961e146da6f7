package facts

// Controller is Ansible and Python on this machine.
type Controller struct{}
