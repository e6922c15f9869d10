import { withoutPruningMarks } from '../kube/gitops';
import { mergePatched } from '../kube/merge-patch';
import type { Ref } from '../kube/object';
import { BLUEPRINT_ANNOTATION, recordOf, writeRecord } from '../schemas/blueprint-record';
import { EXPIRY_ANNOTATION } from '../schemas/lifetime';
import type { ImportedObject, Prepared } from './prepare';

/** An object as it is to be in another namespace, with nothing that would lead back to the original's data. */
export function copyInto(namespace: string, prepared: Prepared, isInFile: (blueprint: Ref) => boolean): Prepared {
  const { subject } = prepared;
  const source = subject.object.metadata.namespace;
  const changed = (patch: { metadata?: object; spec?: object }, ...notes: string[]): Prepared => {
    const moved = mergePatched(subject.object, { ...patch, metadata: { ...patch.metadata, namespace } });
    const { object, marks } = withoutPruningMarks(moved);
    notes.push(...marks.map((key) => `${key} is left out, since a GitOps tool would prune a copy that has it.`));
    return { ...prepared, subject: { ...subject, object } as ImportedObject, notes: [...prepared.notes, ...notes] };
  };

  switch (subject.kind) {
    case 'ControlPlaneEndpoint':
      return {
        ...changed({}),
        skipped: 'Each copy of a control plane gets an Endpoint made for its own cluster path.',
      };
    case 'ControlPlane': {
      const record = recordOf(subject.object);
      const follows = record?.namespace && record.namespace === source && isInFile(record);
      const expiry = subject.object.metadata.annotations?.[EXPIRY_ANNOTATION];
      const lineage = follows && { [BLUEPRINT_ANNOTATION]: writeRecord({ ...record, namespace }) };
      const annotations = follows || expiry !== undefined ? { [EXPIRY_ANNOTATION]: null, ...lineage } : undefined;
      const note = `The original's expiry, ${expiry}, is left out. The copy expires only if its class gives it a lifetime.`;
      const virtual = subject.object.spec.virtual && { clusterPath: null };
      return changed(
        { metadata: { annotations }, spec: { endpointRef: null, virtual } },
        ...(expiry === undefined ? [] : [note]),
      );
    }
    case 'ControlPlaneRegistration': {
      const { endpointRef, kubeconfigSecretRef: secret } = subject.object.spec;
      const isBeside = secret && (secret.namespace ?? source) === source;
      const notes = endpointRef ? ["Its endpointRef is left out, so it uses the copy's Endpoint."] : [];
      if (isBeside) notes.push(`It needs the Secret ${secret.name} in ${namespace}, which is not copied.`);
      else if (secret) notes.push("Its kubeconfigSecretRef is left out, so it uses the copy's kubeconfig.");
      return changed({ spec: { endpointRef: null, kubeconfigSecretRef: isBeside ? { namespace } : null } }, ...notes);
    }
    default:
      return source ? changed({}) : { ...prepared, skipped: 'It is in no namespace, so a copy leaves it as it is.' };
  }
}
