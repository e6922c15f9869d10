import { expect, it } from 'vitest';
import { fleetOf, plane } from '@/test/support/fleet';
import { guard } from '../guards/guard';
import { mergePatched } from '../kube/merge-patch';
import { validate } from '../schemas/validate';
import { classEdit } from './api';
import { classFields, classForm } from './form';
import { classImpact } from './rules';

const named = (name, spec = {}) => ({ metadata: { name }, spec });
const of = (name) => ({ classRef: { name } });
const gateway = (hostnameTemplate) => ({ gateway: { hostnameTemplate, parentRef: { namespace: 'a', name: 'b' } } });

const fleet = fleetOf({
  classes: { plain: {}, twins: {}, unused: {}, leaving: {} },
  planes: [
    plane('a/follows', of('plain')),
    plane('a/keeps', { ...of('plain'), deletionPolicy: 'Retain' }),
    plane('a/destroys', { ...of('plain'), deletionPolicy: 'Destroy' }),
    plane('a/twin', of('twins')),
    plane('b/twin', of('twins')),
    plane('a/going', { ...of('leaving'), metadata: { deletionTimestamp: 'now' } }),
    plane('a/early', of('absent')),
  ],
});

it.each([
  ['plain', ['InUse']],
  ['leaving', ['InUse']],
  ['unused', []],
])('deleting the class %s: %j', (name, codes) => {
  const problems = guard({ action: 'deleteClass', object: named(name) }, fleet);
  expect(problems.map(({ code }) => code)).toEqual(codes);
});

it.each([
  ['plain', { deletionPolicy: 'Destroy' }, ['follows'], 0, []],
  ['absent', { deletionPolicy: 'Destroy' }, ['early'], 0, []],
  ['plain', { deletionPolicy: 'Retain' }, [], 0, []],
  ['twins', { deletionPolicy: 'Destroy' }, ['twin', 'twin'], 0, ['DestroyOnSharedPath']],
  ['plain', gateway('{{.Name}}.example.com'), [], 3, []],
  ['twins', gateway('{{.Name}}.example.com'), [], 2, ['HostnameShared']],
  ['plain', { modesAllowed: ['Dedicated'] }, [], 0, ['ModeNotAllowed']],
  ['unused', gateway('one.example.com'), [], 0, ['HostnameTemplateUnusable']],
  ['unused', gateway('{{.Name}}.{{.Namespace}}.example.com'), [], 0, ['HostnameTemplateUnusable']],
])('writing %s as %j', (name, spec, turned, rehosted, codes) => {
  const impact = classImpact(fleet.classes.get({ name }), named(name, spec), fleet);
  expect([
    impact.turnedToDestroy.map(({ metadata }) => metadata.name),
    impact.rehosted.length,
    impact.problems.map(({ code }) => code),
  ]).toEqual([turned, rehosted, codes]);
});

it('the form gives back the class that it was filled from, with fields that it does not know', () => {
  const { gateway: route } = gateway('{{.Name}}.example.com');
  const apiServerRef = { namespace: 'c', name: 'd', port: 6443 };
  const spec = { addons: ['dns', 'cni'], auth: { model: 'rbac' }, gateway: { ...route, apiServerRef }, future: 1 };
  expect(
    mergePatched(
      spec,
      validate(classEdit, { ...classFields(classForm(spec)), allowDestroy: undefined, default: undefined }),
    ),
  ).toEqual(spec);
});
