import { expect, it } from 'vitest';
import { plainRefusal } from './plain-refusal';

const CP = 'controlplanes.controlplane.kplane.dev';

it.each([
  [
    `${CP} is forbidden: User "ann" cannot create resource "controlplanes" in API group "controlplane.kplane.dev" in the namespace "acme"`,
    `You need the permission "create" on ${CP} in acme.`,
  ],
  [
    'pods "a" is forbidden: User "ann" cannot get resource "pods/log" in API group "" at the cluster scope',
    'You need the permission "get" on pods/log.',
  ],
  [
    'rolebindings.rbac.authorization.k8s.io "x" is forbidden: user "ann" (groups=["a"]) is attempting to grant RBAC permissions not currently held:\n{APIGroups:[""]}',
    'You cannot give rights that you lack yourself.',
  ],
  [
    'configmaps "a" is forbidden: unable to create new content in namespace acme because it is being terminated',
    'acme is being deleted, and takes nothing new.',
  ],
  ['namespaces "acme" not found', 'There is no namespace "acme".'],
  ['controlplaneclasses.controlplane.kplane.dev "gold" not found', 'There is no class "gold".'],
  [`${CP} "dev" already exists`, 'The control plane "dev" already exists.'],
  [
    'object is being deleted: namespaces "acme" already exists',
    'The namespace "acme" is still being deleted. Try again when it has gone.',
  ],
  [
    `Operation cannot be fulfilled on ${CP} "dev": the object has been modified; please apply your changes to the latest version and try again`,
    'Someone else changed the control plane "dev" meanwhile. Look at it again, and retry.',
  ],
  [
    'Blueprint.planedeck.dev "a" is invalid: [spec.variants[0].name: Required value, x: y]',
    'spec.variants[0].name is required.',
  ],
  [
    'ControlPlane.controlplane.kplane.dev "a" is invalid: spec.mode: Unsupported value: "Big": supported values: "Virtual", "Dedicated"',
    'spec.mode is not valid: supported values: "Virtual", "Dedicated".',
  ],
  [
    `Namespace "A" is invalid: metadata.name: Invalid value: "A": must be lower case (e.g. 'my-name', regex used for validation is '[a-z]')`,
    'metadata.name is not valid: must be lower case.',
  ],
  [
    'admission webhook "policy.example" denied the request: needs a team label',
    "The cluster's policy policy.example refused this: needs a team label",
  ],
  ['etcdserver: mvcc: database space exceeded', 'etcdserver: mvcc: database space exceeded'],
])('%s', (message, expected) => expect(plainRefusal(message)).toBe(expected));
