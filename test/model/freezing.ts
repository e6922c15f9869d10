import { at, onPlane, planned } from './calls';
import { hasItsAddons } from './inside';

/** Each with its weight. A freeze is lifted soon, since little else can be done meanwhile. */
export const FREEZING = {
  freeze: [
    2,
    onPlane(
      (world, plane) =>
        !plane.isFrozen && planned(world, 'admin', 'PUT', `${at(plane)}/freeze`, { reason: 'It writes too much' }),
    ),
  ],
  unfreeze: [
    8,
    onPlane(
      (world, plane) =>
        plane.isFrozen &&
        planned(world, 'admin', 'DELETE', `${at(plane)}/freeze`, undefined, () =>
          world.until('the add-ons to catch up', () => hasItsAddons(world, plane)),
        ),
    ),
  ],
};
