import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { completeNew, keepClass, keepFilled, patchBetween, retainUnlessAsked } from '@/lib/admission/defaults';
import type { AdmissionDecision, AdmissionRequest } from '@/lib/admission/review';
import { nameProblems } from '@/lib/guards/names';
import { LABEL_LIMIT, subdomainFault } from '@/lib/kube/dns';
import { ENDPOINTS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { refuseOn } from '../cluster/guarded';
import type { Manager } from '../cluster/manager';

/** The API server validates an object only after this step, so what is not of this shape is left for it to refuse. */
const readable = z.object({
  metadata: z.object({ name: z.string().optional(), generateName: z.string().optional() }),
  spec: z
    .object({
      classRef: z.object({ name: z.string().nullish() }).nullish(),
      endpointRef: z.object({ name: z.string().optional() }).nullish(),
      virtual: z.object({ clusterPath: z.string().nullish() }).nullish(),
    })
    .nullish(),
});

/** Fills in the cluster path and the default class, and asks for a managed endpoint. It writes nothing. */
export async function mutate(request: AdmissionRequest, { service, fleet }: Manager): Promise<AdmissionDecision> {
  const { data } = readable.safeParse(request.object);
  if (!data) return {};
  const given = request.object as unknown as ControlPlane;
  const { namespace, operation, oldObject } = request;
  const name = data.metadata.name || generatedName(data.metadata.generateName);
  if (!name) return {};
  const object = { ...given, metadata: { ...given.metadata, namespace, name }, spec: given.spec ?? {} };
  if (operation === 'UPDATE') {
    const old = oldObject as unknown as ControlPlane;
    const previous = { ...old, spec: old.spec ?? {} };
    const classed = keepClass(object, previous, fleet);
    // `kubectl replace` leaves out the path too, and asks for nothing by leaving out the class.
    const isOverruled = classed !== object && object.spec.virtual?.clusterPath;
    return {
      patch: patchBetween(given, retainUnlessAsked(keepFilled(classed, previous), object, fleet)),
      ...(isOverruled && { warnings: [`It keeps the class "${classed.spec.classRef?.name}", which is the default.`] }),
    };
  }

  // Said here, or the API server would complain of the path that is made from the name.
  refuseOn(nameProblems(object, fleet));
  // The kplane CLI made it a moment ago, so it may not be in the cache yet.
  const referenced = data.spec?.endpointRef?.name;
  const endpoint =
    referenced && !subdomainFault(referenced)
      ? await service.get(ENDPOINTS, { namespace, name: referenced })
      : undefined;
  return { patch: patchBetween(given, retainUnlessAsked(completeNew(object, endpoint, fleet), object, fleet)) };
}

/** The API server would generate the name only later, and the path depends on it. */
function generatedName(prefix: string | undefined): string | undefined {
  const suffix = randomBytes(3).toString('hex');
  return prefix && prefix.slice(0, LABEL_LIMIT - suffix.length) + suffix;
}
