import { CP } from '@/lib/contract/call';
import type { PreviewRequest } from '@/lib/control-planes/requests';
import { WITHOUT_CONTROLLERS } from '@/lib/control-planes/words';
import type { ControllersView } from '@/lib/controllers/api';
import { AppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { applyPlan, note, print } from '../output';
import { locate, type ClientOptions, type Connection } from './connection';
import { onThisServer } from './servers';

export async function controllers(
  name: string,
  options: ClientOptions & { start?: boolean; yes?: boolean },
): Promise<void> {
  const [{ call }, params] = await locate(name, options);
  const { controllers: before, denied } = await call(`GET ${CP}/{name}`, { params });
  let found = before;
  if (options.start && !found.offer && found.state === 'Off')
    throw new AppError('Conflict', describeControllers(params, found));
  if (options.start && found.offer) {
    if (denied.startControllers) throw new AppError('Forbidden', denied.startControllers);
    const route = `POST ${CP}/{name}/controllers` as const;
    const { plan } = await call(route, { params, query: { dryRun: true } });
    const asking = { question: `Start the controllers of ${keyOf(params)}?`, yes: options.yes || !plan.effects.length };
    found = await applyPlan(plan, asking, (confirm) => call(route, { params, query: { confirm } }));
  }
  print(options.output, found, describeControllers(params, found, denied.startControllers));
}

/** Starting has a reason only until Planedeck knows whether the first start needs an owner. */
export const isBeingChecked = (view: ControllersView): boolean =>
  view.state === 'Starting' && view.reason !== undefined;

/** `denial` is why this user may not start them. */
export function describeControllers(
  controlPlane: Ref,
  { state, reason, offer }: ControllersView,
  denial?: string | null,
): string {
  const lines = [
    `The controllers of ${keyOf(controlPlane)} are ${state}.`,
    reason,
    state === 'Off' && WITHOUT_CONTROLLERS,
    offer && (denial ?? `To ${offer} them: planedeck controllers ${keyOf(controlPlane)} --start${onThisServer()}`),
  ];
  return lines.filter(Boolean).join('\n');
}

/**
 * What a create sends as `controllers`. Controllers are only a default, so a user who may not create Registrations
 * gets a control plane without them, and not a refusal.
 */
export async function controllersToAskFor(
  { call }: Connection,
  body: Pick<PreviewRequest, 'namespace' | 'name' | 'blueprint'>,
  isWanted: boolean,
): Promise<boolean | undefined> {
  if (!isWanted && !body.blueprint) return undefined;
  const { problems } = await call('POST /name-previews', { body: { ...body, controllers: isWanted } });
  if (!problems.some(({ code, field }) => code === 'Forbidden' && field === 'controllers')) return isWanted;
  note('You may not create Registrations here, so it gets no controllers.');
  return undefined;
}
