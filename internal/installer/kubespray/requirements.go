package kubespray

import (
	"regexp"
	"strings"
)

const requirementsFile = "requirements.txt"

// requirement matches a line that names a project and has no environment marker, which may leave it out.
var requirement = regexp.MustCompile(`(?m)^[ \t]*([A-Za-z][\w.-]*)[^;#\n]*(?:#.*)?$`)

// modulesIn returns the modules of a pip requirements file, by the names that import them.
func modulesIn(requirements string) []string {
	var modules []string
	for _, match := range requirement.FindAllStringSubmatch(requirements, -1) {
		switch project := strings.ToLower(match[1]); project {
		case "ansible", "ansible-core", "ansible-base":
			// It is judged by its version.
		case "ruamel.yaml.clib":
			// It only speeds up another module.
		case "pyyaml":
			modules = append(modules, "yaml")
		default:
			modules = append(modules, strings.ReplaceAll(project, "-", "_"))
		}
	}
	return modules
}
