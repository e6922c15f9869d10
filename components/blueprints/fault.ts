import { isAppError } from '@/lib/errors';

/** The fields that show their own error, after the part of the path that names their card. */
const MARKED =
  /^(name|description|namespaceSelector|className|lifetime|snapshotSchedule\.\w+|labels|annotations|selector\.\w+|jsonPatches\.\d+|registration\.kubeconfigSecretRef\.\w+)(\.|$)/;
const CARD = /^(?:spec\.(?:(controlPlane)\.|(variants|patches)\.(\d+)\.)?)?(.*)$/;

/** For beside the Save button: which card is at fault, and why if no field says so. It never shows a path. */
export function describeFault(error: Error): string {
  const path = (isAppError(error) && error.details.field) || '';
  const [, isDefault, list, index, rest = ''] = CARD.exec(path) ?? [];
  const card = list
    ? `${list === 'variants' ? 'Variant' : 'Patch'} ${Number(index) + 1}`
    : isDefault
      ? 'Default'
      : 'Blueprint';
  if (MARKED.test(rest)) return `Correct the marked field under ${card}.`;
  if (!path || !error.message.startsWith(`${path} `)) return error.message;
  const words = rest.replace(/\.(\d+)/g, (_, place) => ` ${Number(place) + 1}`).replaceAll('.', ', ');
  return `Under ${card}, ${words}${error.message.slice(path.length)}`;
}
