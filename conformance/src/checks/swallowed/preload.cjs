// Notes each error of a programmer's that is thrown in a hook's own code, even if the hook catches it.
const session = new (require('inspector').Session)();
session.connect();
session.on('Debugger.paused', ({ params }) => {
  const [error, place = ''] = String(params.data?.description).split('\n');
  if (/^(Reference|Type)Error:/.test(error) && !/node:|node_modules/.test(place)) {
    require('fs').appendFileSync(`${__filename}.log`, `${error} (${place.trim()})\n`);
  }
});
session.post('Debugger.enable');
session.post('Debugger.setPauseOnExceptions', { state: 'all' });
