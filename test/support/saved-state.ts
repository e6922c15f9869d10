import { SECRETS } from '@/lib/kube/resources';
import { countsOf, HEAD_FORMAT, headKey, piecesPrefix } from '@/lib/recovery/head';
import { ORIGIN_ANNOTATION, stateSchema } from '@/lib/recovery/state';
import { STATE_NAMESPACE } from '@/lib/state';
import { memberBinding } from '@/lib/tenants/subjects';
import { waitUntil } from '@/server/process/timing';
import { Documents } from '@/server/snapshots/storage/documents';
import { folderStore } from '@/server/snapshots/storage/folder';

/** Puts in a folder the state of a lost installation that had this cluster's key, and resolves to its id. */
export async function addLostState(kube, folder: string, { organisation, project, owner, controlPlanes = [] }) {
  const secret = () => kube.get(SECRETS, { namespace: STATE_NAMESPACE, name: 'snapshot-key' });
  await waitUntil('the key', async () => Boolean(await secret()));
  const keys = atob((await secret()).data.key)
    .trim()
    .split('\n');
  const documents = new Documents(folderStore(folder), async () => keys);
  const id = crypto.randomUUID().slice(-12);
  const state = stateSchema.parse({
    namespaces: [organisation, project].map((name) => ({
      metadata: { name, annotations: { [ORIGIN_ANNOTATION]: id } },
    })),
    tenants: [
      { name: organisation, uid: id },
      { name: project, uid: id, parent: organisation },
    ],
    members: [memberBinding(organisation, owner, 'owner')],
    controlPlanes: controlPlanes.map((name) => ({
      metadata: { namespace: project, name },
      spec: { virtual: { clusterPath: name } },
    })),
    claims: controlPlanes.map((name) => ({
      path: name,
      holder: { namespace: project, namespaceUid: id, name },
      claimedAt: '',
    })),
  });
  const latest = { savedAt: new Date().toISOString(), spread: 1, pieces: ['all'], counts: countsOf(state) };
  await documents.write(`${piecesPrefix(id)}all`, state);
  await documents.write(headKey(id), { ...HEAD_FORMAT, cluster: 'https://lost.example.com:6443', latest, origins: [] });
  return id;
}
