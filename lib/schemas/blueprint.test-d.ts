import { expectTypeOf } from 'vitest';
import type { Blueprint, ClusterBlueprint } from './blueprint';

/* Checked by tsc. */

type Variant<Kind extends Blueprint | ClusterBlueprint> = NonNullable<Kind['spec']['variants']>[number];
type SecretRef<Kind extends Blueprint | ClusterBlueprint> = NonNullable<
  NonNullable<Variant<Kind>['registration']>['kubeconfigSecretRef']
>;
type Common = 'description' | 'controlPlane' | 'variants' | 'patches';

expectTypeOf<keyof Blueprint['spec']>().toEqualTypeOf<Common | 'shareWithDescendants'>();
expectTypeOf<keyof ClusterBlueprint['spec']>().toEqualTypeOf<Common | 'namespaceSelector'>();
expectTypeOf<keyof SecretRef<Blueprint>>().toEqualTypeOf<'name'>();
expectTypeOf<keyof SecretRef<ClusterBlueprint>>().toEqualTypeOf<'name' | 'namespace'>();
