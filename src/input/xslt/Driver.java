// Runs stylesheets with Saxon-HE for xmlgate, which starts this file as it is and talks to it on standard input and
// output. Each field is four bytes of length and then its bytes.
//
//   compile URL COUNT (NAME VALUE)...   ->  done NUMBER | error URL LINE TEXT
//   apply NUMBER NOW URL XML            ->  (message TEXT)... (done BYTES | terminated | error URL LINE TEXT)
//
// A stylesheet reads local files and nothing else, and writes none.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.net.*;
import java.util.*;
import javax.xml.parsers.*;
import javax.xml.transform.*;
import javax.xml.transform.sax.SAXSource;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.Configuration;
import net.sf.saxon.om.StructuredQName;
import net.sf.saxon.s9api.*;
import net.sf.saxon.trans.ConfigurationReader;
import net.sf.saxon.trans.XPathException;
import net.sf.saxon.tree.util.DocumentNumberAllocator;
import net.sf.saxon.value.DateTimeValue;
import org.xml.sax.*;
import org.xml.sax.helpers.*;

@SuppressWarnings({"deprecation", "removal"})
public class Driver implements ErrorListener {
    static final String FEATURE = "http://saxon.sf.net/feature/";
    static final String LOAD_DTD = "http://apache.org/xml/features/nonvalidating/load-external-dtd";
    static final String NO_NETWORK = "a stylesheet cannot use the network";
    static final String NO_ENTITIES = "a stylesheet cannot use an external entity";
    static final String NO_CONFIGURATION = "a stylesheet cannot configure Saxon";

    static class Sheet {
        XsltExecutable executable;
        final Map<QName, XdmValue> params = new HashMap<>();
    }

    final DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));
    final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    final Processor processor = new Processor(new GuardedConfiguration());
    final List<Sheet> sheets = new ArrayList<>();
    TransformerException firstError;
    boolean isTerminated;
    // A sheet may catch the failure, or take it for an absent file, so it is remembered here.
    static volatile String refusal;

    public static void main(String[] arguments) throws Exception {
        System.setOut(System.err);
        forbidTheNetwork();
        System.setProperty("javax.xml.parsers.SAXParserFactory", GuardedFactory.class.getName());
        // Java looks the factory up with this loader, and only the driver's own knows it.
        Thread.currentThread().setContextClassLoader(Driver.class.getClassLoader());
        System.setProperty("javax.xml.accessExternalDTD", "");
        new Driver().serve();
    }

    // Every connection that Java makes first asks for its proxy, whichever of Saxon's functions wants it.
    static void forbidTheNetwork() {
        ProxySelector.setDefault(new ProxySelector() {
            public List<Proxy> select(URI uri) {
                refusal = NO_NETWORK;
                throw new IllegalArgumentException(NO_NETWORK);
            }

            public void connectFailed(URI uri, SocketAddress address, IOException failure) {}
        });
    }

    void serve() throws Exception {
        processor.getUnderlyingConfiguration().setProcessor(processor);
        // This also turns off xsl:result-document and the reading of the environment.
        processor.getUnderlyingConfiguration().setConfigurationProperty(FEATURE + "allow-external-functions", false);
        send("ready");
        while (true) {
            out.flush();
            String request;
            try {
                request = text();
            } catch (EOFException ended) {
                return;
            }
            firstError = null;
            isTerminated = false;
            refusal = null;
            try {
                byte[] result = request.equals("compile") ? compile() : apply();
                if (refusal != null) throw new TransformerException(refusal);
                send("done");
                send(result);
            } catch (Exception | StackOverflowError failure) {
                fail(failure);
            }
        }
    }

    byte[] compile() throws Exception {
        String url = text();
        Sheet sheet = new Sheet();
        for (int left = Integer.parseInt(text()); left > 0; left--) {
            sheet.params.put(new QName(text()), new XdmAtomicValue(text(), ItemType.UNTYPED_ATOMIC));
        }
        XsltCompiler compiler = processor.newXsltCompiler();
        compiler.setErrorListener(this);
        sheet.params.forEach(compiler::setParameter);
        sheet.executable = compiler.compile(new StreamSource(url));
        sheets.add(sheet);
        return String.valueOf(sheets.size() - 1).getBytes(UTF_8);
    }

    byte[] apply() throws Exception {
        Sheet sheet = sheets.get(Integer.parseInt(text()));
        String time = text();
        String url = text();
        // As characters, since its declaration still names the encoding that it was saved in.
        InputSource input = new InputSource(new InputStreamReader(new ByteArrayInputStream(field()), UTF_8));
        input.setSystemId(url);
        XsltTransformer transformer = sheet.executable.load();
        transformer.setErrorListener(this);
        transformer.setMessageListener((MessageListener2) (content, code, terminates, place) -> {
            isTerminated = terminates;
            try {
                send("message", content.getStringValue());
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
        DateTimeValue now = (DateTimeValue) new XdmAtomicValue(time, ItemType.DATE_TIME).getUnderlyingValue();
        transformer.getUnderlyingController().setCurrentDateTime(now);
        transformer.setSource(new SAXSource(reader(), input));
        ByteArrayOutputStream result = new ByteArrayOutputStream();
        transformer.setDestination(processor.newSerializer(result));
        transformer.transform();
        return result.toByteArray();
    }

    // An input has passed xmlgate's own limits, which are higher than Java's.
    static XMLReader reader() throws Exception {
        XMLReader reader = new GuardedReader();
        for (String limit : List.of("entityExpansionLimit", "totalEntitySizeLimit", "maxGeneralEntitySizeLimit", "maxElementDepth")) {
            reader.setProperty("http://www.oracle.com/xml/jaxp/properties/" + limit, "0");
        }
        return reader;
    }

    // transform() can take a configuration, which may name a log file to write, or another parser. Saxon has no setting
    // against that, but it asks the current configuration for this allocator before it applies anything of the new one.
    static class GuardedConfiguration extends Configuration {
        static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

        public DocumentNumberAllocator getDocumentNumberAllocator() {
            if (STACK.getCallerClass() == ConfigurationReader.class) {
                refusal = NO_CONFIGURATION;
                throw new IllegalArgumentException(NO_CONFIGURATION);
            }
            return super.getDocumentNumberAllocator();
        }
    }

    // Saxon 12 gives each parser a resolver of its own, which outranks Java's limits on external entities. This parser
    // keeps the decision to itself.
    static class GuardedReader extends XMLFilterImpl {
        // parse-xml-fragment() passes its argument to the parser as an entity of this name.
        static final String FRAGMENT = "http://www.saxonica.com/parse-xml-fragment/actual.xml";

        GuardedReader() throws SAXException {
            SAXParserFactory factory = SAXParserFactory.newDefaultInstance();
            factory.setNamespaceAware(true);
            try {
                setParent(factory.newSAXParser().getXMLReader());
            } catch (ParserConfigurationException failure) {
                throw new SAXException(failure);
            }
            setFeature(LOAD_DTD, false);
        }

        // If it saw a resolver, parse-xml-fragment() would take an unguarded parser instead.
        public EntityResolver getEntityResolver() {
            return null;
        }

        public InputSource resolveEntity(String publicId, String systemId) throws SAXException, IOException {
            InputSource fragment = FRAGMENT.equals(systemId) ? super.resolveEntity(publicId, systemId) : null;
            if (fragment != null) return fragment;
            refusal = NO_ENTITIES;
            throw new SAXException(NO_ENTITIES);
        }
    }

    // Saxon makes every parser through this factory, for whichever function or module wants it.
    public static class GuardedFactory extends SAXParserFactory {
        public SAXParser newSAXParser() throws SAXException {
            XMLReader reader = new GuardedReader();
            return new SAXParser() {
                public XMLReader getXMLReader() { return reader; }
                public org.xml.sax.Parser getParser() { return new XMLReaderAdapter(reader); }
                public boolean isNamespaceAware() { return true; }
                public boolean isValidating() { return false; }
                public Object getProperty(String name) throws SAXNotRecognizedException, SAXNotSupportedException {
                    return reader.getProperty(name);
                }
                public void setProperty(String name, Object value) throws SAXNotRecognizedException, SAXNotSupportedException {
                    reader.setProperty(name, value);
                }
            };
        }

        public boolean getFeature(String name) throws SAXNotRecognizedException {
            throw new SAXNotRecognizedException(name);
        }

        public void setFeature(String name, boolean value) throws SAXNotRecognizedException {
            throw new SAXNotRecognizedException(name);
        }
    }

    void fail(Throwable failure) throws IOException {
        if (isTerminated && refusal == null) {
            send("terminated");
            return;
        }
        Throwable cause = firstError != null ? firstError : failure.getCause() != null ? failure.getCause() : failure;
        SourceLocator place = cause instanceof TransformerException ? ((TransformerException) cause).getLocator() : null;
        String message = refusal != null ? refusal : cause.getMessage() != null ? cause.getMessage() : cause.toString();
        if (message.contains("xsl:result-document is disabled")) message = "a stylesheet cannot write files";
        String url = place == null || place.getSystemId() == null ? "" : place.getSystemId();
        send("error", url, String.valueOf(place == null ? 0 : place.getLineNumber()), message);
    }

    // Saxon 9 only warns of a document() that it cannot read, and goes on without it.
    public void warning(TransformerException warning) {
        StructuredQName code = warning instanceof XPathException ? ((XPathException) warning).getErrorCodeQName() : null;
        boolean isUnread = code != null && List.of("FODC0002", "FODC0005", "SXXP0003").contains(code.getLocalPart());
        if (isUnread && refusal == null) refusal = warning.getMessage();
    }

    public void error(TransformerException error) {
        if (firstError == null) firstError = error;
    }

    public void fatalError(TransformerException error) {
        error(error);
    }

    byte[] field() throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }

    String text() throws IOException {
        return new String(field(), UTF_8);
    }

    void send(byte[] field) throws IOException {
        out.writeInt(field.length);
        out.write(field);
    }

    void send(String... fields) throws IOException {
        for (String field : fields) send(field.getBytes(UTF_8));
    }
}
