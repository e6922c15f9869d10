import { z } from 'zod';
import type { Usage } from '../fleet/usage';
import type { Ref } from '../kube/object';
import { MODES, type DeletionPolicy } from '../schemas/enums';
import { dnsLabel, objectName, resourceVersion } from '../schemas/fields';
import { deletionPolicy, type ControlPlaneClass } from '../schemas/kplane';
import type { Denials } from '../schemas/replies';

export const classParams = z.object({ name: objectName });

const word = z.string().min(1).max(253);
const place = { namespace: dnsLabel, name: objectName };

/** A merge patch of the spec, so null clears a field, and fields that a newer kplane adds are left alone. */
const fields = {
  deletionPolicy: deletionPolicy.nullish(),
  modesAllowed: z.array(z.enum(MODES)).nullish(),
  addons: z.array(word).max(100).nullish(),
  auth: z.strictObject({ model: word.nullish(), defaultRole: word.nullish() }).nullish(),
  gateway: z
    .strictObject({
      hostnameTemplate: z.string().min(1).max(1024),
      parentRef: z.strictObject(place),
      apiServerRef: z.strictObject({ ...place, port: z.int().min(1).max(65535) }).nullish(),
    })
    .nullish(),
  /** How many control planes the caller has been told this turns to Destroy. */
  confirmDestroy: z.int().min(0).optional(),
};

export const classCreate = z.strictObject({ name: objectName, ...fields });
export const classEdit = z.strictObject({ resourceVersion, ...fields });

export interface ClassDetail extends ClassView {
  resourceVersion: string;
  /** Without `gateway`, which names the platform's own objects, unless the caller may read classes. */
  spec: ControlPlaneClass['spec'];
  users: Usage;
  /** The blueprints that the caller can see and that lead to it. */
  blueprints: Ref[];
}

export interface ClassList {
  items: ClassDetail[];
  denied: Denials<'create' | 'edit' | 'delete'>;
}

export interface ClassWritten {
  name: string;
  /** `count` is of the whole fleet. `total` and `items` are what the caller may list of it. */
  turnsToDestroy: Usage & { count: number };
  changesHostnames: number;
  manifest: string;
}

export interface ClassView {
  name: string;
  deletionPolicy: DeletionPolicy;
  hostnameTemplate?: string;
}
