# Debian's nginx package starts a server, so it is unpacked, not installed.
build/tools/nginx:
	@mkdir -p $(@D) && cd $(@D) && apt-get download -qq nginx && \
		dpkg-deb --fsys-tarfile nginx_*.deb | tar -x --strip-components=3 ./usr/sbin/nginx && \
		rm nginx_*.deb
$(OUT)/bench: | build/tools/nginx $(WEB_TOOLS)
