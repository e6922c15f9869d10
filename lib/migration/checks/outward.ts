import type { z } from 'zod';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../../schemas/kinds';
import { controlPlaneSchema, endpointSchema, registrationSchema } from '../../schemas/kplane';
import { splitByScope } from '../../schemas/scope';
import type { Issue } from '../api';
import { issue } from '../issue';
import { idOf, without, type Transition } from '../layout';

const SCHEMAS: Record<string, z.ZodType> = {
  [CONTROL_PLANES.kind]: controlPlaneSchema,
  [ENDPOINTS.kind]: endpointSchema,
  [REGISTRATIONS.kind]: registrationSchema,
};

/** Fields that are marked as making sense only cluster-wide. Status is left out, since the operator writes it anew. */
export function outwardChecks({ from, to }: Transition): Issue[] {
  const fields = without(to.objects, from.objects).flatMap((object) => {
    const schema = SCHEMAS[object.kind ?? ''];
    return (schema ? splitByScope(schema, { spec: object.spec }, 'Namespaced').foreign : [])
      .filter(({ value }) => value !== '' && value !== object.metadata.namespace)
      .map(({ path, value }) => `${idOf(object)}: ${path} is ${String(value)}`);
  });
  return issue('PointsOutsideNamespace', fields);
}
