package deps

// Providers returns the packages that meet a plain relation.
func (c *catalog) Providers(entry string) []*Package { return c.providers(c.parse(entry)) }
