package inventory

import "slices"

const maxShares = 100

// readShare reads an entry of shared. A bare path is served by the controller.
func (r *reader) readShare(n *node) {
	var share Share
	if n.kind == scalar {
		share.Path, _ = read(r, "shared", n, parseSharedPath)
	} else {
		r.section(n, "a shared folder", []field{
			value(r, "path", &share.Path, parseSharedPath),
			value(r, "server", &share.Server, func(name string) (string, error) {
				host, err := r.findHost(name)
				return host.Name, err
			}),
		})
		r.require(n, "a shared folder", "path")
	}
	if share.Path == "" {
		return
	}
	if i := slices.IndexFunc(r.inv.Hosts, func(h Host) bool { return h.Has(Controller) }); share.Server == "" && i >= 0 {
		share.Server = r.inv.Hosts[i].Name
	}
	if i := slices.IndexFunc(r.inv.Shared, func(s Share) bool { return overlap(s.Path, share.Path) }); i >= 0 {
		r.fail(n, "%s overlaps %s, which is shared already", share.Path, r.inv.Shared[i].Path)
	}
	if r.inv.Shared = append(r.inv.Shared, share); len(r.inv.Shared) > maxShares {
		r.overLimit(n, "it has more than %d shared folders", maxShares)
	}
}
