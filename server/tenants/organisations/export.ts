import { setImmediate } from 'node:timers/promises';
import type { Download } from '@/lib/contract/call';
import { objectYaml } from '@/lib/kube/manifest';
import { organisationObject, undeclaredRoles } from '@/lib/organisations/export';
import type { Forest } from '@/lib/tenants/forest';
import type { Context } from '../../cluster/cluster';

export async function exportOrganisations({ cluster, actor }: Context): Promise<Download> {
  const { services } = await cluster.openAsAdmin(actor);
  return { fileName: 'organisations.yaml', text: piecesOf(services.tenants.forest({ current: true })) };
}

/** A tenant chooses the names in it, and a line break in one would end the comment. */
const comment = (text: string): string => `# ${text.replace(/[\p{C}\p{Z}]/gu, ' ')}\n`;

/** What no Organisation can declare is named in a comment. */
async function* piecesOf(forest: Forest): AsyncGenerator<string> {
  const tops = forest.tree.entries.filter(({ name }) => forest.tree.organisationOf(name) === name);
  for (const name of tops.map((entry) => entry.name).sort()) {
    const lost = forest.tree.subtree(name).filter((entry) => !forest.tenant(name) || !forest.isLiving(entry));
    const object = forest.tenant(name) && organisationObject(forest, name);
    const notes = [
      ...lost.map((entry) => `${entry.name} is left out, since a namespace has gone or awaits a relink.`),
      ...(object ? undeclaredRoles(forest, object) : []),
    ];
    yield `---\n${notes.map(comment).join('')}${object ? objectYaml(object) : ''}`;
    await setImmediate();
  }
}
