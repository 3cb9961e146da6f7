package cli

import (
	"context"
	"path/filepath"

	"github.com/gapready/gapready/internal/check"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/report"
)

// judge gathers and checks: once for check, and again after fix has made its changes.
type judge struct {
	surveyor gather.Surveyor
	input    check.Input
}

func (s *scope) newJudge(ctx context.Context, env *environment, args []string, repairs check.Repairs) (*judge, error) {
	if err := s.validate(env, args); err != nil {
		return nil, err
	}
	root, arch, err := s.node.resolve()
	if err != nil {
		return nil, err
	}
	bundle, err := s.bundlePath(args)
	if err != nil {
		return nil, err
	}
	manifest, recognised, err := s.manifest(bundle)
	if err != nil {
		return nil, err
	}
	j := &judge{
		surveyor: gather.Surveyor{Manifest: manifest, Root: root, Arch: arch, AskController: s.controller || repairs.Netaddr},
		input: check.Input{
			Manifest: manifest, Recognised: recognised, Repairs: repairs, Root: string(root), NeedController: s.controller,
			Remote: s.remote(), ByAnsible: s.fleet.inventory != "", Fix: s.fixArguments(env, bundle),
		},
	}
	j.surveyor.Serve, j.surveyor.Extract = repairs.Mount || repairs.Extract, repairs.Extract
	j.input.Packages.All = s.packages
	if bundle != "" {
		j.surveyor.Inspector = &gather.Inspector{Path: bundle, Manifest: manifest, Recognised: recognised, Deep: s.deep, Meter: env.byteMeter}
	}
	if s.iso != "" {
		if j.surveyor.Inspector.ISO, err = filepath.Abs(s.iso); err != nil {
			return nil, err
		}
	}
	if len(s.facts) > 0 {
		j.surveyor.Remote, err = gather.FactsFiles(s.facts)
	} else {
		err = s.fleet.gather(ctx, env, j)
	}
	return j, err
}

func (j *judge) look(ctx context.Context) (*report.Report, error) {
	survey, err := j.surveyor.Survey(ctx)
	if err != nil {
		return nil, err
	}
	j.input.Survey = survey
	return check.Judge(&j.input), nil
}

func (j *judge) close() {
	if j.surveyor.Inspector != nil {
		j.surveyor.Inspector.Close()
	}
}
