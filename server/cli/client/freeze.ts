import { CP } from '@/lib/contract/call';
import { AppError } from '@/lib/errors';
import { BYPASS_LEAD, BYPASSES, FREEZE_WITHOUT_WEBHOOK } from '@/lib/freeze/words';
import { keyOf } from '@/lib/kube/object';
import { applyPlan, note, print } from '../output';
import { locate, type ClientOptions } from './connection';
import { describeExpiry } from './control-planes';

type Options = ClientOptions & { reason?: string; lift?: boolean; yes?: boolean };

export async function freeze(name: string, options: Options): Promise<void> {
  if (options.lift) return lift(name, options);
  const { reason } = options;
  if (reason === undefined)
    throw new AppError('Invalid', 'Give --reason with the text that its members will see, or --lift to end a freeze.');
  const [{ call }, params] = await locate(name, options);
  const controlPlane = await call(`PUT ${CP}/{name}/freeze`, { params, body: { reason } });
  print(options.output, controlPlane, `${keyOf(params)} is frozen. Writes and controllers stop within 10 seconds.`);
  note([BYPASS_LEAD, ...BYPASSES.map((each) => `- ${each}`)].join('\n'));
  note(`To rotate the credentials, open its Access tab and choose "Rotate credentials".`);
  if (!controlPlane.holdsKubectl) note(FREEZE_WITHOUT_WEBHOOK);
}

async function lift(name: string, options: Options): Promise<void> {
  const [{ call }, params] = await locate(name, options);
  const route = `DELETE ${CP}/{name}/freeze` as const;
  const { plan } = await call(route, { params, query: { dryRun: true } });
  const question = `Lift the freeze of ${keyOf(params)}?`;
  const yes = options.yes || plan.effects.length === 0;
  const controlPlane = await applyPlan(plan, { question, yes, isExplicit: true }, (confirm) =>
    call(route, { params, query: { confirm } }),
  );
  const expiry = controlPlane.expiresAt ? ` ${describeExpiry(controlPlane)}` : '';
  print(options.output, controlPlane, `${keyOf(params)} is not frozen.${expiry}`);
}
