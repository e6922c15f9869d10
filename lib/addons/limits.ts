import { AppError } from '../errors';

/* The browser and the CLI check a file's size with this, so it loads no schema. */

export const MAX_ADDON_BYTES = 8 * 2 ** 20;
export const MAX_ADDON_OBJECTS = 2_000;

export function checkAddonSize(bytes: number): void {
  if (bytes <= MAX_ADDON_BYTES) return;
  const message = 'The manifests are over the limit of 8 MB. Divide them between two add-ons.';
  throw new AppError('TooLarge', message, { field: 'manifests' });
}
