import { describe, expect, it } from 'vitest';
import { REFERENCE, referenceCrds } from '@/test/support/kube';
import { kplaneCrds } from './crd';

/** Without the prose, and with `required` as the set that it is. */
const structure = ({ metadata, spec }) =>
  JSON.parse(
    JSON.stringify({ name: metadata.name, spec }, (key, value) =>
      key === 'description' ? undefined : key === 'required' ? value.toSorted() : value,
    ),
  );
const byName = (crds) => Object.fromEntries(crds.map((crd) => [crd.metadata.name, structure(crd)]));

describe.skipIf(!REFERENCE)("the generated CRDs match kplane's (needs PLANEDECK_REFERENCE_DIR)", () => {
  it.each(['Cluster', 'Namespaced'])('in %s scope', (scope) => {
    expect(byName(kplaneCrds(scope))).toEqual(byName(referenceCrds(`kplane-crds/${scope.toLowerCase()}`)));
  });
});
