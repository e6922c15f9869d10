/** Where a dashboard serves its own client, as a package for npm. */
export const CLIENT_PACKAGE_PATH = '/cli/planedeck.tgz';

export const installCommandFor = (origin: string): string[] => [
  'npm',
  'install',
  '--global',
  origin + CLIENT_PACKAGE_PATH,
];

declare const BUILT_CLIENT: string | undefined;

/**
 * A digest of the client's code, which tells apart two builds of one version number. The build writes it into the
 * client and the server alike. Code that runs from source has none.
 */
export const CLIENT_BUILD = typeof BUILT_CLIENT === 'string' ? BUILT_CLIENT : undefined;

/** Every reply of the API names the client that the server hands out. */
export const CLIENT_BUILD_HEADER = 'Planedeck-Client';
